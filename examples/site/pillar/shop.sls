shop:
  workers: 2
