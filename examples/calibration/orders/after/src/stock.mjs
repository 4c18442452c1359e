export class Stock {
  #levels;

  constructor(levels) {
    this.#levels = new Map(Object.entries(levels));
  }

  available(sku) {
    return this.#levels.get(sku) ?? 0;
  }

  reserve(lines) {
    const wanted = new Map();
    for (const { sku, quantity } of lines) {
      wanted.set(sku, (wanted.get(sku) ?? 0) + quantity);
    }
    for (const [sku, quantity] of wanted) {
      if (this.available(sku) < quantity) throw new Error(`Not enough ${sku} in stock`);
    }
    for (const [sku, quantity] of wanted) {
      this.#levels.set(sku, this.available(sku) - quantity);
    }
  }

  release(lines) {
    for (const { sku, quantity } of lines) {
      this.#levels.set(sku, this.available(sku) + quantity);
    }
  }
}
