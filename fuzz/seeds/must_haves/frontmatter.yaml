  truths: ["The total is right"]
  artifacts:
    - path: "src/cart.ts"
      min_lines: 5
      exports: [total]
      contains: reduce
  key_links:
    - from: "src/page.ts"
      to: "/api/cart"
      pattern: "fetch\\(.*[a-z]{2}"
