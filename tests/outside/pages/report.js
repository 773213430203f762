// What the pages share. Each draws on a grid, and posts what it drew.

export const CELL = 128;
export const COLUMNS = 8;
export const SIDE = CELL * COLUMNS;
export const BACKGROUND = "#285078";
export const PATCH_SIZE = [100, 70];

// Where a sprite's pivot goes: the middle of the bottom of its cell.
export function place(index) {
  return [(index % COLUMNS) * CELL + CELL / 2, (Math.floor(index / COLUMNS) + 1) * CELL];
}

// Runs `draw` with the test's orders.
export async function report(draw) {
  let result;
  try {
    const orders = await fetch("orders.json");
    result = await draw(await orders.json());
  } catch (error) {
    result = { error: String(error.stack) };
  }
  await fetch("report", { method: "POST", body: JSON.stringify(result) });
}
