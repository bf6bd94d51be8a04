dsns:
  shop:
    max_cost: 1.5
