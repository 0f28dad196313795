// Much of leaf's time is in the instructions that set up and take down its frame.
function leaf(x) {
    return (x * 31 + 7) | 0;
}

function middle(steps) {
    let x = 1;
    for (let i = 0; i < steps; i++) x = leaf(x);
    return x;
}

for (let round = 0; round < 100; round++) middle(1e6);
