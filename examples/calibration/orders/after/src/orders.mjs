import { randomUUID } from "node:crypto";
import { quote } from "./pricing.mjs";

export class Orders {
  #orders = new Map();

  constructor({ prices, coupons, stock, payments }) {
    this.prices = prices;
    this.coupons = coupons;
    this.stock = stock;
    this.payments = payments;
  }

  async place(user, items, couponCode) {
    if (items.length === 0) throw new Error("The basket is empty");
    const lines = items.map((item) => this.#line(item));
    const coupon = this.coupons.get(couponCode);
    if (couponCode && !coupon) throw new Error("Unknown coupon");
    const { total } = quote(lines, coupon);

    // Taken before the charge, so that two buyers cannot pay for the last item.
    this.stock.reserve(lines);
    let paymentId;
    try {
      paymentId = await this.payments.charge(user.id, total);
    } catch (error) {
      this.stock.release(lines);
      throw error;
    }

    const order = { id: randomUUID(), userId: user.id, lines, total, paymentId, status: "paid" };
    this.#orders.set(order.id, order);
    return structuredClone(order);
  }

  get(user, orderId) {
    return structuredClone(this.#owned(user, orderId));
  }

  async cancel(user, orderId) {
    const order = this.#owned(user, orderId);
    if (order.status !== "paid") throw new Error(`The order is ${order.status}`);
    order.status = "cancelling";
    try {
      await this.payments.refund(order.paymentId, order.total);
    } catch (error) {
      order.status = "paid";
      throw error;
    }
    order.status = "cancelled";
    this.stock.release(order.lines);
  }

  #line({ sku, quantity }) {
    if (!this.prices.has(sku)) throw new Error(`Unknown product ${sku}`);
    if (!Number.isSafeInteger(quantity) || quantity < 1) throw new Error("Invalid quantity");
    return { sku, quantity, unitCents: this.prices.get(sku) };
  }

  #owned(user, orderId) {
    const order = this.#orders.get(orderId);
    if (!order || (order.userId !== user.id && user.role !== "support")) throw new Error("No such order");
    return order;
  }
}
