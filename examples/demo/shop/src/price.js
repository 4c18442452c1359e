export function total(cart) {
  return cart.reduce((cents, item) => cents + item.cents * item.quantity, 0);
}
