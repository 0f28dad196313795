// Collections that move code, exceptions and workers, all at once. Prints "ok".
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

function fall(depth) {
    if (depth === 0) throw new Error("the bottom");
    return fall(depth - 1) + 1;
}

function churn() {
    let sum = 0;
    const kept = [];
    for (let round = 0; round < 40; round++) {
        const made = new Function("n", `let x = ${round};
            for (let i = 0; i < n; i++) x = (Math.imul(x, 31) + i) | 0; return x;`);
        kept[round % 16] = [made, new Array(5000).fill(round).map(item => ({ item }))];
        sum = (sum + made(40000)) | 0;
        try { fall(round); } catch { sum++; }
        if (round % 20 === 0) gc();
    }
    return sum;
}

if (isMainThread) {
    const answers = [0, 1].map(() => new Promise(done => new Worker(__filename).on("message", done)));
    const own = churn();
    Promise.all(answers).then(sums => console.log(sums.every(sum => sum === own) ? "ok" : sums));
} else {
    parentPort.postMessage(churn());
}
