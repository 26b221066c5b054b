/* libprofapi.so, which msPTI only has to find. */
const int fake_profapi = 1;
