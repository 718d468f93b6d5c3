// Builds a level for each line of input and keeps the last few. Arguments: objects in a level,
// levels kept, objects lost with each.
// @ts-nocheck
const [objects, kept, leaked] = process.argv.slice(2).map(Number);
const levels = [];
const lost = [];
const actor = (id) => ({ id, name: `actor ${id} ${Math.random()}`, path: new Array(12).fill(id) });
const actors = (count) => Array.from({ length: count }, (_, id) => actor(id));

require("readline").createInterface({ input: process.stdin }).on("line", () => {
    levels.push(actors(Math.round(objects * (0.5 + Math.random()))));
    if (levels.length > kept) levels.shift();
    if (leaked) lost.push(actors(leaked));
    console.log("done");
});
