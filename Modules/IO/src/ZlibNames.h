#ifndef stackseg_ZlibNames_h
#define stackseg_ZlibNames_h

// zlib-ng has zlib's interface under other names, and is about twice as fast.
#ifdef STACKSEG_ZLIB_NG
#  include <zlib-ng.h>
#  define STACKSEG_ZLIB(name) zng_##name
using ZlibStream = zng_stream;
#else
#  include "itk_zlib.h"
#  define STACKSEG_ZLIB(name) name
using ZlibStream = z_stream;
#endif

#endif
