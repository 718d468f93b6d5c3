// Preloaded into Node and its workers by node.c, which it loads in turn as an add-on. On request it
// collects, and reports what is left: in all, and by the stacks of V8's sampling profiler.
'use strict';

const KNOWN_VERSIONS = { oldest: 18, newest: 25 };
const INTERVAL = { least: 16 << 10, most: 512 << 10 }; // bytes between samples
const CPU_US_PER_SAMPLE = { least: 60, wanted: 200 }; // of which a sample takes about 5
const SAMPLES_PER_PACING = 2000;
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

// V8's sampling profiler. Its interval is fixed while it runs, and a new start forgets the samples
// so far. So it starts again only if it costs too much, which mostly shows early.
class Sampler {
    constructor(session) {
        this.session = session;
        this.start(INTERVAL.least);
    }

    start(interval) {
        this.interval = interval;
        this.paced = null;
        this.session.post('HeapProfiler.startSampling', { samplingInterval: interval });
    }

    // This collects too, and answers at once.
    report(agent) {
        // Samples are numbered, so one that is new and alive tells how many have been taken.
        this.newest = new Array(this.interval / 2);
        this.session.post('HeapProfiler.getSamplingProfile', (error, result) => {
            this.newest = null;
            if (error)
                return;
            reportStacks(agent, result.profile);
            this.pace(result.profile.samples.reduce((n, { ordinal }) => Math.max(n, ordinal), 0));
        });
    }

    pace(taken) {
        const { user, system } = process.cpuUsage(), now = { taken, cpu: user + system };
        const before = this.paced || now, samples = taken - before.taken;
        this.paced = samples < SAMPLES_PER_PACING ? before : now;
        const each = (now.cpu - before.cpu) / samples;
        if (samples < SAMPLES_PER_PACING || each >= CPU_US_PER_SAMPLE.least ||
            this.interval === INTERVAL.most)
            return;
        const factor = 2 ** Math.ceil(Math.log2(CPU_US_PER_SAMPLE.wanted / each));
        this.session.post('HeapProfiler.stopSampling');
        this.start(Math.min(this.interval * factor, INTERVAL.most));
    }
}

// A node's size is rounded once. Those of its samples are each rounded, by up to a third.
function reportStacks(agent, profile) {
    const samples = new Map();
    for (const { nodeId } of profile.samples)
        samples.set(nodeId, (samples.get(nodeId) || 0) + 1);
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
        if (node.selfSize)
            agent.hold(node.selfSize, samples.get(node.id) || 1, ...frames);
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
    const sampler = new Sampler(session);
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
            sampler.report(agent);
            collect();
            agent.answer(liveBytes(v8), workers);
        } catch {
            // plateau reports a request that stays unanswered.
        }
    });
}

restoreOptions();
delete require.cache[__filename];
module.parent?.children.pop();
try {
    start();
} catch {
    // Add-ons or the inspector are turned off. plateau reports the heap as unseen.
}
