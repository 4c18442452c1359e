import { createHmac, timingSafeEqual } from "node:crypto";

function signature(secret, id, expires) {
  return createHmac("sha256", secret).update(`${id}.${expires}`).digest("hex");
}

function matches(given, expected) {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}

export function issue(secret, id, expires) {
  return `${id}.${expires}.${signature(secret, id, expires)}`;
}

export function verify(secret, token, nowMs) {
  const [id, expires, given = ""] = String(token).split(".");
  if (!matches(given, signature(secret, id, expires))) throw new Error("Invalid link");
  if (nowMs >= Number(expires)) throw new Error("The link has expired");
  return id;
}
