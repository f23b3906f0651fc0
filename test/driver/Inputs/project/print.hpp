extern "C" int printf(const char*, ...);
