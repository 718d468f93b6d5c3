/* The sample game's texture cache. It grows for a while, as a leak does, and then it is full. */
#pragma once

void textures_use(unsigned id);
