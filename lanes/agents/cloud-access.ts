// The sandbox hides cloud credentials from every step. An agent whose model is served by a cloud is shown that cloud's.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Access } from "../process/process.ts";

export type Cloud = "aws" | "google" | "azure";

export const GOOGLE_PROJECT_VARIABLES = ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"];

/** `variables` are those that the CLI sees. Only variables that hold no secret are passed on unasked. */
export function cloudAccess(cloud: Cloud, variables: Record<string, string | undefined>): Access {
  const atHome = (path: string): string => join(homedir(), path);
  const existing = (...paths: (string | undefined)[]): string[] =>
    paths.flatMap((path) => (path && existsSync(path) ? path : []));
  if (cloud === "aws") {
    const files = ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"];
    return {
      readable: existing(atHome(".aws"), ...files.map((name) => variables[name])),
      // Single sign-on renews its token here.
      writable: existing(atHome(".aws/sso/cache"), atHome(".aws/cli/cache")),
      passEnv: [...files, "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ROLE_ARN"],
    };
  }
  if (cloud === "google") {
    const project = [...GOOGLE_PROJECT_VARIABLES, "ANTHROPIC_VERTEX_PROJECT_ID"];
    const region = ["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"];
    return {
      readable: existing(
        variables.CLOUDSDK_CONFIG || atHome(".config/gcloud"),
        variables.GOOGLE_APPLICATION_CREDENTIALS,
      ),
      passEnv: ["CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", ...project, ...region],
    };
  }
  // `az` writes its token cache and its log at every call, but its extensions are code that the owner would run.
  const azure = variables.AZURE_CONFIG_DIR || atHome(".azure");
  return {
    writable: existing(azure),
    readable: existing(azure).flatMap((folder) => [join(folder, "cliextensions"), join(folder, "config")]),
    passEnv: ["AZURE_CONFIG_DIR", "ANTHROPIC_FOUNDRY_RESOURCE"],
  };
}
