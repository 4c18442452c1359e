export function addItem(cart, item) {
  return [...cart, item];
}
