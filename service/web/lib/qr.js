// A QR code (ISO/IEC 18004), so that a friend can take an invitation off a screen with a camera.
// A link needs only a corner of the standard: bytes, level L, versions 1 to 9, and one mask.

// By version: the data and error-correction codewords of a block, the number of blocks, and from
// version 7 on the version's number with its check bits.
const VERSIONS = [
  [19, 7, 1],
  [34, 10, 1],
  [55, 15, 1],
  [80, 20, 1],
  [108, 26, 1],
  [68, 18, 2],
  [78, 20, 2, 0x07c94],
  [97, 24, 2, 0x085bc],
  [116, 30, 2, 0x09a99],
];
// Level L and mask 0, with their check bits.
const FORMAT = 0b111011111000100;

/** Rows of booleans, true for dark. Null if the text is too long. */
export function qrCode(text) {
  const bytes = new TextEncoder().encode(text);
  const index = VERSIONS.findIndex(([room, , count]) => bytes.length + 2 <= room * count);
  if (index < 0) return null;
  const [room, spare, count, versionBits] = VERSIONS[index];
  const data = codewords(bytes, room * count);
  const blocks = Array.from({ length: count }, (_, n) => data.slice(n * room, (n + 1) * room));
  const corrections = blocks.map((block) => errorCorrection(block, spare));
  const grid = patterns(21 + 4 * index, versionBits);
  weave(grid, [...interleaved(blocks), ...interleaved(corrections)]);
  return grid;
}

const interleaved = (blocks) => blocks[0].flatMap((_, i) => blocks.map((block) => block[i]));

// Four bits of mode come first, which shifts every byte by half.
function codewords(bytes, room) {
  const source = [0b0100, bytes.length, ...bytes];
  const shifted = source.map((byte, i) => ((byte << 4) | ((source[i + 1] ?? 0) >> 4)) & 0xff);
  const padding = Array.from({ length: room - shifted.length }, (_, i) => (i % 2 ? 0x11 : 0xec));
  return [...shifted, ...padding];
}

// Reed-Solomon: the remainder of the data, divided by (x - 1)(x - 2)(x - 4)… in GF(256).
function errorCorrection(data, length) {
  let divisor = [1];
  for (let root = 1; divisor.length <= length; root = times(root, 2)) {
    divisor = [...divisor, 0].map((term, i) => term ^ times(divisor[i - 1] ?? 0, root));
  }
  const rest = [...data, ...Array(length).fill(0)];
  for (let i = 0; i < data.length; i++) {
    const factor = rest[i];
    divisor.forEach((term, j) => (rest[i + j] ^= times(term, factor)));
  }
  return rest.slice(data.length);
}

function times(a, b) {
  let product = 0;
  for (; b; b >>= 1, a = (a << 1) ^ (a & 0x80 ? 0x11d : 0)) if (b & 1) product ^= a;
  return product;
}

/** All that is not data. The rest is left null. */
function patterns(size, versionBits) {
  const grid = Array.from({ length: size }, () => Array(size).fill(null));
  function rings(row, column, shades) {
    grid.forEach((cells, y) =>
      cells.forEach((cell, x) => {
        const distance = Math.max(Math.abs(y - row), Math.abs(x - column));
        cells[x] = distance < shades.length ? shades[distance] === "#" : cell;
      }),
    );
  }
  for (let i = 0; i < size; i++) grid[6][i] = grid[i][6] = i % 2 === 0;
  rings(3, 3, "##.#.");
  rings(3, size - 4, "##.#.");
  rings(size - 4, 3, "##.#.");
  if (size > 21) rings(size - 7, size - 7, "#.#");
  if (versionBits) {
    const middle = (size - 1) / 2;
    for (const other of [6, middle, size - 7]) {
      rings(middle, other, "#.#");
      rings(other, middle, "#.#");
    }
    for (let i = 0; i < 18; i++) {
      const [near, far] = [Math.floor(i / 3), size - 11 + (i % 3)];
      grid[near][far] = grid[far][near] = Boolean((versionBits >> i) & 1);
    }
  }
  for (let i = 0; i < 15; i++) {
    const dark = Boolean((FORMAT >> i) & 1);
    grid[i < 6 ? i : i < 8 ? i + 1 : size - 15 + i][8] = dark;
    grid[8][i < 8 ? size - 1 - i : i === 8 ? 7 : 14 - i] = dark;
  }
  grid[size - 8][8] = true;
  return grid;
}

// The bits run up and down in columns two wide, from the bottom right, around the patterns.
function weave(grid, words) {
  const size = grid.length;
  let bit = 0;
  for (let right = size - 1, up = true; right > 0; right -= right === 8 ? 3 : 2, up = !up) {
    for (let step = 0; step < size; step++) {
      const y = up ? size - 1 - step : step;
      for (const x of [right, right - 1].filter((column) => grid[y][column] === null)) {
        const set = Boolean((words[bit >> 3] ?? 0) & (0x80 >> (bit % 8)));
        grid[y][x] = set !== ((x + y) % 2 === 0);
        bit++;
      }
    }
  }
}
