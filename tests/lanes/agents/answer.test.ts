import { expect, test } from "vitest";
import { readAnswer } from "../../../lanes/agents/answer.ts";

const schema = { properties: { steps: {} } };
const answer = { steps: [{ title: 'A "}" sign' }] };
const json = JSON.stringify(answer);
const fenced = `\`\`\`json\n${JSON.stringify(answer, null, 2)}\n\`\`\``;
const read = (message) => [true, false].map((allowsProse) => readAnswer(message, { schema, allowsProse }));

test.each([json, `It has {"a": 1}:\n${fenced}`, `${json}\nSTATUS: done`, `${json}\nAgain:\n${fenced}`])(
  "an object that ends the message is the answer: %j",
  (message) => expect(read(message)).toEqual([{ answer }, { answer }]),
);

test.each([`${fenced}\nHope it helps.`, `Here is the plan: ${json}`])(
  "an object inside prose is a plan, but never a verdict: %j",
  (message) => expect(read(message)).toEqual([{ answer }, { answerError: expect.stringContaining("at the end") }]),
);

test.each([
  [`${json}\n{"steps": []}`, "several different"],
  ['{"steps": [{"title": "a"},]}', "broken JSON: "],
  ['{"steps": [\n{"title": "a"}', "broken JSON: "],
  ['{"a":'.repeat(5000), "broken JSON: "],
  ['Not {"steps": []} but\n{"steps": [1,]}', "broken JSON: "],
  ["No plan", "no JSON object"],
])("what cannot be read says why (case %#)", (message, why) => {
  expect(read(message)).toEqual(Array(2).fill({ answerError: expect.stringContaining(why) }));
});
