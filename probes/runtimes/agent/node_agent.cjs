// Preloaded into Node and its workers by node.c, which it loads in turn as an add-on. On request it
// collects, and reports what is left: in all, and by the stacks of V8's sampling profiler.
'use strict';

const KNOWN_VERSIONS = { oldest: 18, newest: 25 };
const SAMPLING_BYTES = 16384;
const MOST_FRAMES = 24;

function restoreOptions() {
    const ours = `--require "${__filename}"`, given = process.env.NODE_OPTIONS || '';
    if (given === ours)
        delete process.env.NODE_OPTIONS;
    else if (given.startsWith(ours))
        process.env.NODE_OPTIONS = given.slice(ours.length + 1);
}

function findCollector(v8) {
    if (globalThis.gc)
        return globalThis.gc;
    v8.setFlagsFromString('--expose-gc');
    const collect = require('vm').runInNewContext('gc');
    v8.setFlagsFromString('--no-expose-gc');
    return collect;
}

// What the compilers make is no data of the program's, and grows for as long as code gets hot.
function liveBytes(v8) {
    const code = v8.getHeapCodeStatistics();
    return v8.getHeapStatistics().used_heap_size - code.code_and_metadata_size -
        code.bytecode_and_metadata_size;
}

function reportStacks(agent, profile) {
    const held = new Map();
    for (const { nodeId, size } of profile.samples) {
        const sum = held.get(nodeId) || { bytes: 0, blocks: 0 };
        held.set(nodeId, { bytes: sum.bytes + size, blocks: sum.blocks + 1 });
    }
    const waiting = profile.head.children.map(node => ({ node, callers: [] }));
    while (waiting.length) {
        const { node, callers } = waiting.pop();
        const { functionName, url, lineNumber } = node.callFrame;
        if (url === __filename)
            continue;
        const file = url.startsWith('file:') ? require('url').fileURLToPath(url) : url;
        const name = functionName ||
            (file && `<anonymous ${require('path').basename(file)}:${lineNumber + 1}>`);
        const frames = [agent.frame(name, file || '[native]', lineNumber + 1), ...callers];
        frames.length = Math.min(frames.length, MOST_FRAMES);
        const sum = held.get(node.id);
        if (sum)
            agent.hold(sum.bytes, sum.blocks, ...frames);
        for (const child of node.children)
            waiting.push({ node: child, callers: frames });
    }
}

function start() {
    const addon = { exports: {} };
    process.dlopen(addon, require('path').join(__dirname, 'libplateau-agent.so'));
    const agent = addon.exports, major = parseInt(process.versions.node);
    if (major < KNOWN_VERSIONS.oldest || major > KNOWN_VERSIONS.newest)
        return agent.refuse();

    const v8 = require('v8'), collect = findCollector(v8);
    const session = new (require('inspector').Session)();
    session.connect();
    session.post('HeapProfiler.startSampling', { samplingInterval: SAMPLING_BYTES });
    let workers = 0;
    process.on('worker', worker => {
        workers++;
        worker.once('exit', () => workers--);
    });
    agent.listen(() => {
        try {
            agent.begin();
            // While a session is open, the inspector keeps what the program has logged.
            session.post('Runtime.discardConsoleEntries');
            // This collects too, and answers at once.
            session.post('HeapProfiler.getSamplingProfile',
                (error, result) => error || reportStacks(agent, result.profile));
            collect();
            agent.answer(liveBytes(v8), workers);
        } catch {
            // plateau reports a request that stays unanswered.
        }
    });
}

restoreOptions();
delete require.cache[__filename];
try {
    start();
} catch {
    // Add-ons or the inspector are turned off. plateau reports the heap as unseen.
}
