import assert from "node:assert/strict";
import test from "node:test";
import { addItem } from "../src/cart.js";
import { total } from "../src/price.js";

test("adds up a cart", () => {
  assert.equal(total(addItem([], { cents: 250, quantity: 2 })), 500);
});
