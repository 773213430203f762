// Code packs a fifth smaller with each kind of operand in a stream of its own. A byte that only looks like an opcode is treated as one
// both ways, so this needs no parser and loses nothing.

const [OPCODES, BRANCHES, CALLS, LOCALS, OFFSETS, CONSTANTS] = [0, 1, 2, 3, 4, 5];

/** @internal */
export const STREAMS = 6;

/** For each opcode, the streams of the numbers that follow it. */
const OPERANDS = Array.from({ length: 256 }, (_, opcode): number[] => {
  const isBetween = (first: number, last: number): boolean => opcode >= first && opcode <= last;
  const kinds: [boolean, number[]][] = [
    [isBetween(0x0c, 0x0d), [BRANCHES]],
    [opcode === 0x10, [CALLS]],
    [isBetween(0x20, 0x22), [LOCALS]],
    [isBetween(0x28, 0x3e), [OPCODES, OFFSETS]],
    [isBetween(0x41, 0x42), [CONSTANTS]],
  ];
  return kinds.find(([isOfKind]) => isOfKind)?.[1] ?? [];
});

/** @internal Goes through `length` bytes of code. `move` moves the next one to or from a stream, and returns it. */
export function transpose(length: number, move: (stream: number, at: number) => number): void {
  for (let at = 0; at < length; ) {
    const operands = OPERANDS[move(OPCODES, at++)];
    for (let index = 0; index < operands.length; index++) {
      // A number in LEB128 goes on while its top bit is set.
      while (at < length && move(operands[index], at++) > 127);
    }
  }
}
