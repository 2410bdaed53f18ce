id: T01
provides:
  - `load`: never throws
  - "a" replaces b
key_files: [a.ts, "b.ts"]
requires:
  - slice: S01
    provides: |
      text
