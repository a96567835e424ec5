// The two kinds of image that hold an atlas: PNG and KTX2.
//
// The browser's own PNG decoder is of no use here. Alpha is data in these images, and a 2D canvas would
// premultiply by it. Reading them back from WebGL blocks the page until the GPU is idle.

import { paced, pause } from "./pacing.js";

/** @typedef {{data: Uint8Array, width: number, height: number}} Level */

const [PNG_MAGIC, IDAT, KTX2_MAGIC] = [0x89504e47, 0x49444154, 0x58544bab];
const ZLIB_SCHEME = 3;
const VK_FORMATS = { rg8: 16, bc7: 145, astc: 157 };
// Small enough that even empty texels, which shrink a thousand times, inflate within a slice.
const PIECE = 1 << 14;

/** RGBA texels, from the top left. @param {ArrayBuffer} file @param {number} width @param {number} height */
export async function readPng(file, width, height) {
  const fields = new DataView(file);
  // After the size come 8 bits, RGBA, two fixed methods, and no interlacing.
  if (fields.getUint32(0) !== PNG_MAGIC || fields.getUint32(24) !== 0x08060000 || fields.getUint8(28)) {
    throw new Error("a map is not a plain 8-bit RGBA PNG");
  }
  checkSize(fields.getUint32(16), fields.getUint32(20), width, height);
  const chunks = [];
  for (let at = 8; at < file.byteLength; at += 12 + fields.getUint32(at)) {
    if (fields.getUint32(at + 4) === IDAT) chunks.push(new Uint8Array(file, at + 8, fields.getUint32(at)));
  }
  const stride = 4 * width;
  const rows = await inflate(chunks, (1 + stride) * height);
  const texels = new Uint8Array(stride * height);
  await paced(height, (y) => {
    const [start, filter] = [y * stride, rows[y * (1 + stride)]];
    texels.set(rows.subarray(start + y + 1, start + y + 1 + stride), start);
    for (let x = 0, at = start; filter && x < stride; x++, at++) {
      const left = x < 4 ? 0 : texels[at - 4];
      const above = y ? texels[at - stride] : 0;
      texels[at] += predicted(filter, left, above, y && x >= 4 ? texels[at - stride - 4] : 0);
    }
  });
  return texels;
}

/** PNG's four filters. @type {(filter: number, left: number, above: number, corner: number) => number} */
function predicted(filter, left, above, corner) {
  if (filter < 4) return filter === 1 ? left : filter === 2 ? above : (left + above) >> 1;
  const offLeft = Math.abs(above - corner);
  const offAbove = Math.abs(left - corner);
  const offCorner = Math.abs(left + above - 2 * corner);
  return offLeft <= offAbove && offLeft <= offCorner ? left : offAbove <= offCorner ? above : corner;
}

/**
 * @param {ArrayBuffer} file
 * @param {keyof typeof VK_FORMATS} kind
 * @param {{width: number, height: number}[]} sizes Of the levels that it must have.
 * @returns {Promise<Level[]>}
 */
export async function readKtx2(file, kind, sizes) {
  const [magic, , , format, , width, height, , , , count, scheme] = new Uint32Array(file, 0, 12);
  if (magic !== KTX2_MAGIC || format !== VK_FORMATS[kind] || scheme !== ZLIB_SCHEME) {
    throw new Error("a map is not a KTX2 file as `trompe export` writes them");
  }
  checkSize(width, height, sizes[0].width, sizes[0].height);
  if (count !== sizes.length) throw new Error(`a map has ${count} levels, where it needs ${sizes.length}`);
  const levels = [];
  for (const [level, { width, height }] of sizes.entries()) {
    const [offset, , length] = new Uint32Array(file, 80 + 24 * level, 3);
    if (offset + length > file.byteLength) throw new Error("a map is cut short");
    const blocks = Math.ceil(width / 4) * Math.ceil(height / 4);
    const inflated = kind === "rg8" ? 2 * width * height : 16 * blocks;
    levels.push({ data: await inflate([new Uint8Array(file, offset, length)], inflated), width, height });
  }
  return levels;
}

/** @param {number} width @param {number} height @param {number[]} needed */
function checkSize(width, height, ...needed) {
  if (width !== needed[0] || height !== needed[1]) {
    throw new Error(`a map is ${width}x${height}, where its cells need ${needed.join("x")}`);
  }
}

/** @param {Uint8Array<ArrayBuffer>[]} chunks Of one zlib stream. @param {number} length Once inflated. */
async function inflate(chunks, length) {
  const bytes = new Uint8Array(length);
  let filled = 0;
  const pieces = new ReadableStream({
    start(stream) {
      for (const chunk of chunks) {
        for (let at = 0; at < chunk.length; at += PIECE) stream.enqueue(chunk.subarray(at, at + PIECE));
      }
      stream.close();
    },
  });
  const collector = new WritableStream({
    write(piece) {
      bytes.set(piece, filled);
      filled += piece.length;
      return pause();
    },
  });
  await pieces.pipeThrough(new DecompressionStream("deflate")).pipeTo(collector);
  if (filled < length) throw new Error("a map is cut short");
  return bytes;
}
