// Runs a wasm32-unknown-unknown program. It cannot print, and a panic in it is a trap.
import { readFile } from "node:fs/promises";

const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]));
process.exitCode = instance.exports.main(0, 0);
