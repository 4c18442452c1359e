import { expect, test } from "vitest";
import { append, put, SHOP, shop } from "../../gates/proof/support.ts";
import { linesFor, night } from "../../support/night.ts";

const BREAK = append("src/price.js", "exports.gross = (net) => net * 2;");
const READ_LOG = (from) => `cat "$(sed -n 's/^The full log: //p' ${from})"`;

test("a repair and the owner are told which test failed, and the same failure keeps its signature", async () => {
  const site = shop({ builders: { a: `[ $NIGHTMILL_ATTEMPT = 1 ] && {\n${BREAK}}; true` }, limits: { attempts: 2 } });
  await site.run();
  expect(site.prompts("a")[1]).toMatch(
    /exited with 1, failing "gross"\n\$ node .*\nFAIL gross\n200 == 125\n.*price.test.js:5/,
  );
  expect((await site.tasks()).a).toMatchObject({ state: "held", reason: expect.stringContaining('failing "gross"') });
  expect(new Set(site.events("task.failed").map(({ signature }) => signature)).size).toBe(1);
});

test("the repair of a red branch gets the failing test and the log", async () => {
  const files = { ...SHOP, "src/price.js": SHOP["src/price.js"].replace("1.25", "2") };
  const repair = `${READ_LOG("$PROMPT")} > $MARKS/log\n${put("src/price.js", SHOP["src/price.js"])}`;
  const site = shop({ files, backlog: linesFor("a"), builders: { a: "echo a > a.md", "*": repair } });
  await site.run();
  expect(site.prompts(site.calls().find((id) => id.startsWith("repair")))[0]).toContain("FAIL gross\n200 == 125");
  expect(site.mark("log")).toContain("# pass 2");
});

test.skipIf(process.platform !== "linux")(
  "a sandboxed builder reads the logs, masked and plain, and they do not land",
  async () => {
    const gate = `! grep -qs bad file || { printf '\\033[31mFIRST\\033[0m %s\\n' "$API_TOKEN"; seq 9000; exit 1; }`;
    const builder = `cat > /tmp/prompt; echo bad > file; [ $NIGHTMILL_ATTEMPT = 1 ] && exit
    ${READ_LOG("/tmp/prompt")} | head -1 > from-prompt
    nightmill check > /tmp/answer 2>&1; ${READ_LOG("/tmp/answer")} | head -1 > from-check
    echo good > file`;
    const site = night({
      files: { "builder.sh": builder },
      backlog: linesFor("a"),
      env: { API_TOKEN: "made-up-0123456789abcdef" },
      config: {
        sandbox: { env: ["API_TOKEN"] },
        gates: { test: gate },
        agents: { scripted: { command: "sh builder.sh", vendor: "acme" } },
      },
    });
    await site.run();
    expect(["from-prompt", "from-check"].map((path) => site.onBranch(path))).toEqual([
      "FIRST [secret]",
      "FIRST [secret]",
    ]);
    expect(site.filesOnBranch()).toEqual([
      "README.md",
      "builder.sh",
      "file",
      "from-check",
      "from-prompt",
      "nightmill.yaml",
    ]);
  },
);
