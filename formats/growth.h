#pragma once

/* Until this is called again with NULL, the calling thread runs `before` whenever one of its buffers is about to grow
 * past several batches' size. That is how a large row, block or page first shows, whatever the format. */
void growth_watch(void (*before)(void *context), void *context);
