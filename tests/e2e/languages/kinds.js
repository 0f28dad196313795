// Spends a while in each kind of code that V8 runs, and starts a worker and a child that do too.
const { execFileSync } = require("node:child_process");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

// Runs `step` for 200 ms of CPU time, however busy the machine is.
function repeat(step) {
    const start = process.cpuUsage();
    while (process.cpuUsage(start).user < 200000) step();
}

function spinner(name) {
    return new Function(`return function ${name}() {
        let x = 1;
        for (let i = 0; i < 2e6; i++) x = (Math.imul(x, 31) + i) ^ (x >>> 7);
        return x;
    }`)();
}

function sorting() {
    const numbers = Array.from({ length: 10000 }, (_, i) => (i * 7919) % 10007);
    numbers.sort(function compare(a, b) { return a - b; });
}

const text = "abc ".repeat(200000);
function matching() {
    return /a[b-d]+x\d/.test(text);
}

// Each piece of code is dropped before the next is made, which may so take its place.
function replacing() {
    for (const name of ["firstTenant", "secondTenant"]) {
        repeat(spinner(name));
        gc();
        gc();
    }
}

// (func (export "count") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) 1)))))
const wasm = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
    "0061736d0100000001050160017f000302010007090105636f756e740000" +
    "0a10010e000340200041016b22000d000b0b", "hex")));
function counting() {
    wasm.exports.count(1e7);
}

if (!isMainThread) {
    repeat(spinner(workerData));
} else if (process.argv[2] === "child") {
    repeat(spinner("inChild"));
} else {
    repeat(sorting);
    repeat(matching);
    repeat(counting);
    repeat(require("a_package"));
    replacing();
    execFileSync(process.execPath, [__filename, "child"], { stdio: "inherit" });
    // The second may well get the first one's thread id and addresses.
    const start = name => new Worker(__filename, { workerData: name });
    start("inFirstWorker").on("exit", () => start("inSecondWorker"));
}
