# Builds the benchmark into $(OUT), a folder that can be copied to another machine. See docs/benchmark.md.
#
#   make -C test/bench                               everything
#   make -C test/bench loft FAMILIES="streams scans" one implementation of some families

PREFIX ?= ../../build
OUT ?= $(PREFIX)/bench
FAMILIES ?= $(basename $(notdir $(wildcard workloads/*.cpp)))
CLANG ?= clang++-22
GCC ?= g++-12
NVCC ?= nvcc
CPU ?= native
GPU ?= sm_90

implementations := loft serial openmp openacc cuda

# Every implementation may fuse a * b + c, as nvcc and g++ do by default.
common := -std=c++20 -Iharness -I../../runtime/include
host := $(common) -ffp-contract=fast -fno-math-errno -Wall -Wextra
beside := -Wl,-rpath,'$$ORIGIN/../lib' -Wl,--disable-new-dtags

compile.serial := $(CLANG) $(host) -O2 -Wno-unknown-attributes
compile.loft := $(CLANG) $(host) -O2 -fplugin=$(PREFIX)/lib/libloft-plugin.so $(LOFT_FLAGS)
compile.openmp := $(GCC) $(host) -O3 -march=$(CPU) -fopenmp -foffload=disable -Wno-attributes -DBENCH_OPENMP
# Without the early inlining, GCC 12 crashes on helpers that are not marked as routines.
compile.openacc := $(GCC) $(host) -Wno-unused-variable -O3 --param early-inlining-insns=1000 -fopenacc -no-pie -foffload=nvptx-none -foffload-options=-lm \
  -foffload-options=nvptx-none="-misa=sm_80 -Wa,--no-verify" -fcf-protection=none -Wno-attributes -DBENCH_OPENACC
compile.cuda := $(NVCC) $(common) -O3 -arch=$(GPU) -ccbin $(GCC) -DBENCH_CUDA

link.loft := -L$(PREFIX)/lib -lloft $(beside)
link.openmp := $(beside)
link.openacc := $(beside)
link.cuda := -Xlinker --as-needed -lcublas -Xlinker -rpath=/usr/local/cuda/lib64

headers := $(wildcard harness/*.hpp)
objects := $(OUT)/objects
gomp := $(OUT)/lib/libgomp.so.1 $(OUT)/lib/libgomp-plugin-nvptx.so.1

apps := $(basename $(notdir $(wildcard ../cases/apps/*.cpp)))
ports := $(basename $(notdir $(wildcard ports/*.patch)))

.PHONY: all apps $(implementations)
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(implementations) apps
$(implementations): $$(foreach family,$$(FAMILIES),$(OUT)/$$@/$$(family)) $(OUT)/run $(OUT)/results.py
loft: $(OUT)/lib/libloft.so
openmp: $(OUT)/lib/libgomp.so.1
openacc: $(gomp)
apps: $(apps:%=$(OUT)/apps/%.serial) $(apps:%=$(OUT)/apps/%.loft) $(ports:%=$(OUT)/apps/%.openacc) \
  $(OUT)/apps/start_driver.so $(OUT)/run-apps $(OUT)/results.py $(OUT)/lib/libloft.so $(gomp)

define program
@mkdir -p $(@D)
$(compile.$(1)) $(filter %.cpp %.o,$^) -s $(link.$(1)) -o $@
endef

$(OUT)/serial/%: workloads/%.cpp $(objects)/serial.o $(headers)
	$(call program,serial)
$(OUT)/loft/%: workloads/%.cpp $(objects)/serial.o $(headers) $(PREFIX)/lib/libloft-plugin.so
	$(call program,loft)
$(OUT)/openmp/%: workloads/%.cpp $(objects)/serial.o $(headers) $$(wildcard peers/$$*.hpp)
	$(call program,openmp)
$(OUT)/openacc/%: workloads/%.cpp $(objects)/openacc.o harness/openacc.cpp $(headers) $$(wildcard peers/$$*.hpp)
	$(call program,openacc)

$(OUT)/apps/%.serial: ../cases/apps/%.cpp
	$(call program,serial)
$(OUT)/apps/%.loft: ../cases/apps/%.cpp $(PREFIX)/lib/libloft-plugin.so
	$(call program,loft)
$(OUT)/apps/%.openacc: $(objects)/%.port.cpp
	$(call program,openacc)
$(objects)/%.port.cpp: ../cases/apps/%.cpp ports/%.patch
	@mkdir -p $(@D)
	patch --quiet -o - $^ > $@
$(OUT)/apps/start_driver.so: harness/start_driver.cpp
	@mkdir -p $(@D)
	$(NVCC) -ccbin $(GCC) -shared -Xcompiler -fPIC -cudart none $< -lcuda -o $@

$(OUT)/cuda/%: $(objects)/%.cuda.o $(objects)/cuda.o $(objects)/memory.cuda.o
	@mkdir -p $(@D)
	$(compile.cuda) $^ -Xlinker -s $(link.cuda) -o $@
$(objects)/%.cuda.o: workloads/%.cpp peers/%.cuh $(headers) $(wildcard harness/*.cuh)
	@mkdir -p $(@D)
	$(compile.cuda) -x cu -c $< -o $@
$(objects)/memory.cuda.o: harness/cuda.cu $(headers)
	@mkdir -p $(@D)
	$(compile.cuda) -c $< -o $@

$(objects)/serial.o $(objects)/openacc.o $(objects)/cuda.o: $(objects)/%.o: harness/main.cpp $(headers)
	@mkdir -p $(@D)
	$(compile.$*) -c $< -o $@

# Programs ask for libloft by its versioned name, where it has one.
$(OUT)/lib/libloft.so: $(PREFIX)/lib/libloft.so
	@mkdir -p $(@D)
	cp -P $<* $(@D) && strip $@
$(gomp):
	install -D $(shell $(GCC) -print-file-name=$(@F)) $@
$(OUT)/run: run.py
	install -D $< $@
$(OUT)/run-apps: apps.py
	install -D $< $@
$(OUT)/results.py: results.py
	install -D -m 644 $< $@
