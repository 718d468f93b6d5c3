// Loads a level for each line of input. Modes: ok, leak, worker (a leak in a worker thread), and
// blocked (a worker that never returns to its event loop).
const { Worker, isMainThread, parentPort } = require('worker_threads');

const mode = process.argv[2], history = [];

function remember(number) { // leaks
    history.push(new Array(2000).fill(number));
}

function loadLevel(number, leaks) {
    const actors = Array.from({ length: 300 }, (_, id) => ({ id }));
    if (leaks)
        remember(number);
    return actors.length;
}

if (isMainThread) {
    const worker = mode === 'worker' && new Worker(__filename).on('message', console.log);
    if (mode === 'blocked')
        new Worker('Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)', { eval: true });
    let number = 0;
    require('readline').createInterface({ input: process.stdin }).on('line', () => {
        loadLevel(++number, mode === 'leak');
        worker ? worker.postMessage(number) : console.log('done');
    });
    console.log('ready');
} else {
    parentPort.on('message', number => {
        loadLevel(number, true);
        parentPort.postMessage('done');
    });
}
