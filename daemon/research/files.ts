import type { ResearchStep } from "../../backlog/task.ts";

/** Where a question's files are on the branch. */
export const questionFolder = (question: string): string => `research/${question}`;
export const preregistrationPath = (question: string): string => `${questionFolder(question)}/preregistration.yaml`;
export const analysisPath = (question: string): string => `${questionFolder(question)}/measure.sh`;
/** It holds YAML, under an extension that the owner's formatters will leave alone. */
export const resultPath = (question: string, round: number): string =>
  `${questionFolder(question)}/result-${round}.txt`;

export const RESULT_NAME = /^result-(\d+)\.txt$/;

/** The file that a step is there to write. */
export function productOf({ question, step, round }: ResearchStep): string {
  if (step === "preregister") return preregistrationPath(question);
  return step === "analyse" ? analysisPath(question) : resultPath(question, round);
}
