import { assertError, assertOutput, assertRows, suite, test } from "../support/harness.mjs";

/** Runs a tap that gives these rows, under this contract. */
const give = (box, contract, rows, flags) =>
  box.run({ ...contract, transform: (rows) => rows }, flags, { input: JSON.stringify(rows) });

const prices = (...all) => all.map((price) => ({ price }));

suite("schema", () => {
  const schema = { title: "string", points: "integer|null" };
  const GOOD = [
    { title: "Ada", points: 1 },
    { title: "Bea", points: null },
  ];

  test("rows that fit the shorthand pass", async (box) => {
    assertRows(await give(box, { schema }, GOOD), GOOD);
  });

  for (const [row, why] of [
    [{ title: "Cy", points: "12" }, '`points` is "12", where the schema says integer|null'],
    [{ title: "Cy", points: 1.5 }, "`points` is 1.5, where the schema says integer|null"],
    [{ title: null, points: 1 }, "`title` is null, where the schema says string"],
    [{ points: 1 }, "`title` is missing, where the schema says string"],
  ]) {
    test(`a row is drift when ${why}`, async (box) => {
      assertError(await give(box, { schema }, [...GOOD, row]), "drift", `row 3 of 3: ${why}`);
    });
  }

  test("JSON Schema is checked in full", async (box) => {
    const schema = { type: "object", required: ["price"], properties: { price: { type: "number", minimum: 0 } } };
    assertRows(await give(box, { schema }, prices(0)), prices(0));
    const message = "row 2 of 2: `price`: -1 is less than the minimum of 0";
    assertError(await give(box, { schema }, prices(0, -1)), "drift", message);
  });

  test("a column may be named type", async (box) => {
    const result = await give(box, { schema: { type: "string" } }, [{ type: 4 }]);
    assertError(result, "drift", "row 1 of 1: `type` is 4, where the schema says string");
  });

  test("a misspelt type is a fault in the tap", async (box) => {
    const result = await give(box, { schema: { title: "strng" } }, []);
    assertError(result, "script", /^the tap's `schema.title` is not valid: "strng" is not among string, /);
  });

  test("rows are checked before --limit cuts them", async (box) => {
    const result = await give(box, { schema: { price: "number" } }, prices(1, "free"), ["--limit", "1"]);
    assertError(result, "drift", 'row 2 of 2: `price` is "free", where the schema says number');
  });
});

suite("health", () => {
  const ranged = { health: { ranges: { price: [1, 100] } } };
  const filled = { health: { non_empty: ["price"] } };
  const three = { health: { min_rows: 3 } };

  test("a range holds the median, so one outlier passes", async (box) => {
    assertRows(await give(box, ranged, prices(5, 9000, 100)), prices(5, 9000, 100));
  });

  test("a median outside its range is drift, for numbers given as text too", async (box) => {
    const message = (median) => `the median of \`price\` is ${median}, outside 1 to 100`;
    assertError(await give(box, ranged, prices(500, 5, 700)), "drift", message(500));
    assertError(await give(box, ranged, prices("0.25", "0.75")), "drift", message(0.5));
  });

  test("a ranged column with no numbers is drift", async (box) => {
    assertError(
      await give(box, ranged, prices("free")),
      "drift",
      "`price` holds no numbers, and should be from 1 to 100",
    );
  });

  test("a non_empty column that is blank in every row is drift", async (box) => {
    assertError(await give(box, filled, [...prices("", " ", null), {}]), "drift", "`price` is blank in every row");
  });

  test("some blanks are a warning, and neither 0 nor false is blank", async (box) => {
    const rows = prices(0, false, "");
    assertRows(await give(box, filled, rows), rows, ["`price` is blank in 1 of 3 rows"]);
  });

  test("no rows are empty where min_rows promises some, and a success where it does not", async (box) => {
    assertError(await give(box, three, []), "empty", "the tap found no rows, and promises at least 3");
    assertOutput(await give(box, filled, []), "[]\n");
  });

  test("fewer than min_rows are a warning", async (box) => {
    assertRows(await give(box, three, prices(1, 2)), prices(1, 2), ["the tap found 2 rows, and promises at least 3"]);
  });

  test("a limit caps min_rows", async (box) => {
    assertRows(await give(box, three, prices(1, 2), ["--limit", "2"]), prices(1, 2));
    const warning = "the tap found 1 row, and promises at least 2";
    assertRows(await give(box, three, prices(1), ["--limit", "2"]), prices(1), [warning]);
  });

  test("with no contract, a column that is missing or null in every row is a warning", async (box) => {
    const warnings = ["tons", "price"].map((column) => `\`${column}\` is missing or null in every row`);
    assertRows(await give(box, { columns: ["tons"] }, prices(null)), prices(null), warnings);
  });

  test("an integer above 2^53 is a warning", async (box) => {
    const result = await box.run({ run: () => ({ safe: 2 ** 53 - 1, id: 2 ** 53 + 2 }) });
    const warning = "warning: `id` holds an integer above 2^53, whose last digits may be wrong\n";
    assertOutput(result, '[{"safe":9007199254740991,"id":9007199254740994}]\n', warning);
  });

  test("a BigInt keeps every digit", async (box) => {
    const result = await box.run({ run: () => ({ small: 5n, id: 7318840052916473857n }) });
    assertRows(result, [{ small: 5, id: "7318840052916473857" }]);
  });

  test("--strict turns warnings into drift, and leaves good rows alone", async (box) => {
    const contract = { health: { min_rows: 3, non_empty: ["price"] } };
    const message = "`price` is blank in 1 of 2 rows; the tap found 2 rows, and promises at least 3";
    assertError(await give(box, contract, prices(1, ""), ["--strict"]), "drift", message);
    assertRows(await give(box, contract, prices(1, 2, 3), ["--strict"]), prices(1, 2, 3));
  });
});
