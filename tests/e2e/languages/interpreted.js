// Run with --jitless, so that all of it is interpreted. Prints what shows V8's flags.
function inner(n) {
    let x = 1;
    for (let i = 0; i < n; i++) x = (x * 31 + i) & 0xffff; // hot
    return x;
}

function outer() {
    const kept = new Array(1000).fill(0);
    return inner(200000) + kept.length; // call
}

const start = process.cpuUsage();
while (process.argv[2] && process.cpuUsage(start).user < 300000) outer();
console.log(process.execArgv, process.env.NODE_OPTIONS, require("node:v8").cachedDataVersionTag());
