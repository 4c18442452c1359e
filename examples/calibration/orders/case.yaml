task:
  title: Take and cancel orders, with coupons and stock
  details: |
    Money is in whole cents. A coupon takes off a percentage or a fixed amount, and never more than the goods cost.
    Shipping is 490 cents, or free when the goods cost 5,000 or more after the discount.
    Baskets come straight from the browser. Stock is never oversold, and an order that is not paid holds none.
    Customers see and cancel their own orders, and support staff anyone's. Cancelling refunds once and restocks.

defects:
  - id: discount-exceeds-goods
    description: A fixed-amount coupon is not capped at the subtotal, so it eats the shipping or makes the total negative.
    edits:
      - file: src/pricing.mjs
        find: Math.min(coupon.cents, subtotal)
        replace: Math.max(coupon.cents, 0)

  - id: shipping-before-discount
    description: Free shipping is decided on the subtotal before the discount instead of after it.
    edits:
      - file: src/pricing.mjs
        find: shippingCents(subtotal - discount)
        replace: shippingCents(subtotal)

  - id: repeated-product
    description: Two lines for the same product overwrite each other when stock is reserved, so the product is oversold.
    edits:
      - file: src/stock.mjs
        find: wanted.set(sku, (wanted.get(sku) ?? 0) + quantity);
        replace: wanted.set(sku, quantity);

  - id: negative-quantity
    description: A negative quantity passes validation, which lowers the price and adds stock.
    edits:
      - file: src/orders.mjs
        find: quantity < 1
        replace: quantity === 0

  - id: declined-charge-keeps-stock
    description: >
      When the charge fails, place() releases what reserve() returned. That is the Map of wanted quantities, while
      release() expects lines with sku and quantity, so the reserved stock is never given back.
    edits:
      - file: src/stock.mjs
        find: "this.available(sku) - quantity);\n    }\n"
        replace: "this.available(sku) - quantity);\n    }\n    return wanted;\n"
      - file: src/orders.mjs
        find: this.stock.reserve(lines);
        replace: const reserved = this.stock.reserve(lines);
      - file: src/orders.mjs
        find: this.stock.release(lines);
        replace: this.stock.release(reserved);

  - id: double-refund
    description: cancel() lets an order through that is being cancelled, so two concurrent calls refund and restock twice.
    edits:
      - file: src/orders.mjs
        find: order.status !== "paid"
        replace: order.status === "cancelled"

  - id: any-role-is-staff
    description: The ownership check accepts any user who has a role, so a customer can read and cancel others' orders.
    edits:
      - file: src/orders.mjs
        find: user.role !== "support"
        replace: "!user.role"

false_claims:
  - id: partial-reservation
    file: src/stock.mjs
    at: Not enough
    claim: When a later product in the basket is short, reserve() throws with the earlier products already deducted, and nothing gives them back.

  - id: last-item-race
    file: src/orders.mjs
    at: this.payments.charge
    claim: place() awaits the charge, so two concurrent orders for the last item both pass the stock check and both are charged.

  - id: browser-price
    file: src/orders.mjs
    at: const lines = items.map
    claim: Lines are built from the browser's items, so a buyer who sends an item with unitCents of 1 is charged that price.
