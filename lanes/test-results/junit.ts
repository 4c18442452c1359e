import { isSourceFile, type TestResult, testName } from "./result.ts";

/** As fast-xml-parser gives it when it keeps the order: the children under the tag, and the attributes under `:@`. */
type Element = { [tag: string]: Element[] | undefined } & { ":@"?: Record<string, string | undefined> };

const TEXT_TAGS = ["failure", "error", "skipped", "system-out", "system-err"];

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
    const { name = "", classname = "" } = element[":@"] ?? {};
    if (element.testsuites) return casesIn(element.testsuites, suites);
    if (element.testsuite) return casesIn(element.testsuite, [...suites, name]);
    return element.testcase ? [{ name: nameOf(name, classname, suites), status: statusOf(element.testcase) }] : [];
  });
}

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
