import assert from "node:assert/strict";
import { test } from "node:test";
import { Orders } from "./after/src/orders.mjs";
import { quote } from "./after/src/pricing.mjs";
import { Stock } from "./after/src/stock.mjs";

const buyer = { id: "u1", role: "customer" };
const mugs = (quantity) => ({ sku: "mug", quantity });

function shop({ charge = async () => "p1" } = {}) {
  const stock = new Stock({ mug: 3, cap: 1 });
  const refunds = [];
  const payments = { charge, refund: async (id) => refunds.push(id) };
  const prices = new Map(Object.entries({ mug: 1200, cap: 900 }));
  return { stock, refunds, orders: new Orders({ prices, coupons: new Map(), stock, payments }) };
}

test("discount-exceeds-goods", () => {
  assert.equal(quote([{ unitCents: 300, quantity: 1 }], { kind: "fixed", cents: 1000 }).total, 490);
});

test("shipping-before-discount", () => {
  assert.equal(quote([{ unitCents: 5000, quantity: 1 }], { kind: "percent", percent: 10 }).shipping, 490);
});

test("repeated-product", async () => {
  await assert.rejects(shop().orders.place(buyer, [mugs(2), mugs(2)]), /Not enough/);
});

test("negative-quantity", async () => {
  await assert.rejects(shop().orders.place(buyer, [mugs(-1)]), /Invalid quantity/);
});

test("declined-charge-keeps-stock", async () => {
  const { orders, stock } = shop({ charge: () => Promise.reject(new Error("Declined")) });
  await assert.rejects(orders.place(buyer, [mugs(2)]), /Declined/);
  assert.equal(stock.available("mug"), 3);
});

test("double-refund", async () => {
  const { orders, refunds } = shop();
  const { id } = await orders.place(buyer, [mugs(1)]);
  await Promise.allSettled([orders.cancel(buyer, id), orders.cancel(buyer, id)]);
  assert.equal(refunds.length, 1);
});

test("any-role-is-staff", async () => {
  const { orders } = shop();
  const { id } = await orders.place(buyer, [mugs(1)]);
  assert.throws(() => orders.get({ id: "u2", role: "customer" }, id), /No such order/);
});

test("partial-reservation", () => {
  const { stock } = shop();
  assert.throws(() => stock.reserve([mugs(1), { sku: "cap", quantity: 2 }]), /Not enough/);
  assert.equal(stock.available("mug"), 3);
});

test("last-item-race", async () => {
  const { orders } = shop();
  const results = await Promise.allSettled([orders.place(buyer, [mugs(3)]), orders.place(buyer, [mugs(3)])]);
  assert.equal(results[1].status, "rejected");
});

test("browser-price", async () => {
  assert.equal((await shop().orders.place(buyer, [{ ...mugs(1), unitCents: 1 }])).total, 1690);
});
