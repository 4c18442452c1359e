const FREE_SHIPPING_CENTS = 5000;
const SHIPPING_CENTS = 490;

export function subtotalCents(lines) {
  return lines.reduce((sum, line) => sum + line.unitCents * line.quantity, 0);
}

export function discountCents(subtotal, coupon) {
  if (!coupon) return 0;
  if (coupon.kind === "percent") return Math.round((subtotal * coupon.percent) / 100);
  return Math.min(coupon.cents, subtotal);
}

export function shippingCents(goods) {
  return goods >= FREE_SHIPPING_CENTS ? 0 : SHIPPING_CENTS;
}

// Every amount is a whole number of cents.
export function quote(lines, coupon) {
  const subtotal = subtotalCents(lines);
  const discount = discountCents(subtotal, coupon);
  const shipping = shippingCents(subtotal - discount);
  return { subtotal, discount, shipping, total: subtotal - discount + shipping };
}
