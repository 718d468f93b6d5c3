const tree = depth =>
    ({ name: `node${depth}`, children: depth ? [tree(depth - 1), tree(depth - 1)] : [] });

const level = [];
require('readline').createInterface({ input: process.stdin }).on('line', () => {
    for (let i = 0; i < 600; i++)
        level[i % 15] = tree(10);
    const { user, system } = process.cpuUsage();
    console.log('done', (user + system) / 1e6);
});
