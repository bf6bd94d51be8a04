dsns:
  shop:
    max_cost: 1.5
  postgresql:  # its optimizer counts in other units
    max_cost: 4000
