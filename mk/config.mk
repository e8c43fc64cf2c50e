# The build's variables, and the flags that follow from them.

BUILDDIR ?= build
CUDA ?= 0
FFTW ?= 1
INDEX32 ?= 1
INDEX32_CPU ?= $(INDEX32)
INDEX32_CUDA ?= $(INDEX32)
STATIC_ORDERS ?= 0 1 3
STATIC_BOUNDS ?= dct2
SANITIZE ?= 0
TINY_GRID ?= $(if $(filter host,$(CUDA)),1,0)
WERROR ?= 0
CFLAGS ?= -O2
PYTHON ?= python3
VENV ?= build/venv

VERSION := $(shell sed -n 's/.*FF_VERSION "\(.*\)"/\1/p' include/fastfields/core/version.h)
ALL_ORDERS := 0 1 2 3 4 5 6 7
ALL_BOUNDS := zero replicate dct1 dct2 dst1 dst2 dft
ALL_ISAS := baseline $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)
ISAS ?= $(ALL_ISAS)

# $(call check-choices,VARIABLE,allowed words)
check-choices = $(if $(filter-out $2,$($1)),$(error $1 is "$($1)", expected: $2))
$(call check-choices,CUDA,0 1 host)
$(call check-choices,SANITIZE,0 1 thread)
$(foreach v,FFTW INDEX32 INDEX32_CPU INDEX32_CUDA TINY_GRID WERROR,$(call check-choices,$v,0 1))
$(call check-choices,STATIC_ORDERS,$(ALL_ORDERS) all)
$(call check-choices,STATIC_BOUNDS,$(ALL_BOUNDS) all)
$(call check-choices,ISAS,$(ALL_ISAS))
static_orders := $(if $(filter all,$(STATIC_ORDERS)),$(ALL_ORDERS),$(sort $(STATIC_ORDERS)))
static_bounds := $(if $(filter all,$(STATIC_BOUNDS)),$(ALL_BOUNDS),$(sort $(STATIC_BOUNDS)))

is_clang := $(findstring clang,$(shell $(CC) --version 2>/dev/null))
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	$(if $(is_clang),,-Wjump-misses-init) $(if $(filter 1,$(WERROR)),-Werror)
ifeq ($(SANITIZE),1)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1
else ifeq ($(SANITIZE),thread)
SANITIZERS := -fsanitize=thread -g1
endif

# Recipes print one short line a file. V=1 prints their commands instead, and -s prints neither.
V ?= 0
is_silent := $(findstring s,$(filter-out -%,$(firstword $(MAKEFLAGS))))
say = $(if $(filter 1,$(V)),,@$(if $(is_silent),,printf '%-5s %s\n' $1 '$(or $2,$@)' &&))

GENERATED := $(BUILDDIR)/gen
FF_CPPFLAGS = -Iinclude -I$(GENERATED) $(CPPFLAGS)
FF_CFLAGS = -std=gnu11 $(WARNINGS) $(SANITIZERS) $(CFLAGS)
FF_LDFLAGS = $(SANITIZERS) $(LDFLAGS)
FFTW_LDLIBS := $(if $(filter 1,$(FFTW)),-lfftw3_threads -lfftw3f_threads -lfftw3 -lfftw3f)
FF_LDLIBS = $(CUDA_LDLIBS) $(FFTW_LDLIBS) -fopenmp -pthread -lm $(LDLIBS)

# $(call write-if-changed,file,text) keeps the file's date unless the text is new, and names it.
same = $(and $(findstring <$1>,<$2>),$(findstring <$2>,<$1>))
write-if-changed = $(if $(and $(wildcard $1),$(call same,$(strip $(file <$1)),$(strip $2))),,$(shell \
	mkdir -p $(dir $1))$(file >$1,$2))$1

# $(call stamp,name,flags) is a prerequisite that rebuilds a target whenever its flags change.
stamp = $(call write-if-changed,$(GENERATED)/$1.flags,$2)
