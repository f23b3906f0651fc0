// Lets `strings libloft.so` tell which release a binary is.
[[gnu::used]] static const char release[] = "Loft " LOFT_VERSION;
