import { plainText } from "../../common/plain-text.ts";
import { isPlaceholder, isSourceFile, type TestResult, testName } from "./result.ts";

/** As fast-xml-parser gives it when it keeps the order: the children under the tag, and the attributes under `:@`. */
type Element = { [tag: string]: Element[] | undefined } & { ":@"?: Record<string, string | undefined> };

const TEXT_TAGS = ["failure", "error", "skipped", "system-out", "system-err"];
const ENTITIES = new Map(Object.entries({ lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" }));

/** Reads JUnit XML. Throws if it is malformed. */
export async function readJunit(text: string): Promise<TestResult[]> {
  const { XMLParser } = await import("fast-xml-parser");
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: "",
    htmlEntities: true,
    stopNodes: TEXT_TAGS.map((tag) => `*.${tag}`),
  });
  // The parser accepts a file that stops between two tests. Its validator is too strict: runners copy in any output.
  const root = /<(testsuites?)\b/.exec(text)?.[1];
  if (text.includes("<testcase") && text.lastIndexOf(`</${root}>`) < text.lastIndexOf("<testcase")) {
    throw new Error("The report is cut off.");
  }
  return casesIn(parser.parse(text), []);
}

function casesIn(elements: Element[], suites: string[]): TestResult[] {
  return elements.flatMap((element): TestResult[] => {
    const { name = "", classname = "", file } = element[":@"] ?? {};
    if (element.testsuites) return casesIn(element.testsuites, suites);
    if (element.testsuite) return casesIn(element.testsuite, [...suites, name]);
    if (!element.testcase) return [];
    const test = { name: nameOf(name, classname, suites), status: statusOf(element.testcase) };
    const message = element.testcase.flatMap(failureOf).join("\n");
    return [{ ...test, message, file: isSourceFile(classname) ? classname : file }];
  });
}

function failureOf(child: Element): string[] {
  const body = child.failure ?? child.error;
  const { message = "" } = child[":@"] ?? {};
  if (!body || isPlaceholder(message)) return [];
  const text = decodeText(String(body[0]?.["#text"] ?? ""))
    // pytest spells out the escape character, which XML cannot hold.
    .replaceAll("#x1B", "\x1b");
  // Node wraps the test's error in one of its own, which repeats the message.
  const cause = text.includes("ERR_TEST_FAILURE") ? /\bcause: (.*)\}/s.exec(text)?.[1] : undefined;
  if (cause) return [cause.replace(/^ {2}/gm, "").replace(/ \{\n\s+(generatedMessage|code):.*/s, "")];
  // Most runners repeat the summary in the text.
  const [summary = ""] = message.split(/\n|#x1B/, 1);
  return [plainText(text).includes(summary) ? text : `${summary}\n${text}`];
}

/** The parser leaves these tags' text as it is, since it need not be well-formed. */
const decodeText = (raw: string): string =>
  raw.replace(/<!\[CDATA\[(.*?)(?:\]\]>|$)|&(\w+);|&#(x[\da-fA-F]{1,5}|\d{1,6});/gs, (whole, data, name, code) => {
    return data ?? (code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES.get(name) ?? whole));
  });

function statusOf(children: Element[]): TestResult["status"] {
  // First, because node gives a failing todo both.
  if (children.some((child) => child.skipped)) return "skipped";
  return children.some((child) => child.failure ?? child.error) ? "failed" : "passed";
}

// Each runner has its own use for `classname`.
function nameOf(name: string, classname: string, suites: string[]): string {
  // node: always "test", and the suites are nested.
  if (classname === "test") return testName([...suites, name]);
  const fromPytest = suites.includes("pytest");
  // pytest: a module that could not be loaded.
  if (fromPytest && !classname) return `${name.replaceAll(".", "/")}.py`;
  // vitest: the file. gotestsum: the package. jest-junit: the name again.
  if (isSourceFile(classname) || /^\S*\//.test(classname) || classname === name) return name;
  // pytest and the JVM: a module or package, and then the classes.
  if (fromPytest || /^[\w-]+(\.[\w$-]+)+$/.test(classname)) {
    const parts = classname.split(".");
    return testName([...parts.slice(parts.findLastIndex((part) => !/^_*[A-Z]/.test(part)) + 1), name]);
  }
  return testName([classname, name]);
}
