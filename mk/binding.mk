# The Python package, assembled under $(BUILDDIR)/python with the library linked in.

PYTHON_CPPFLAGS = -isystem $(shell $(PYTHON) -c \
	'import shlex, sysconfig; print(shlex.quote(sysconfig.get_path("include")))')
MODULES := $(sort $(shell find python/fastfields -type f \( -name '*.py' -o -name '*.pyi' -o -name py.typed \)))
EXTENSION := $(BUILDDIR)/python/fastfields/_core.abi3.so
PACKAGE := $(EXTENSION) $(BUILDDIR)/python/fastfields/__init__.py

# One module stands for all. They are copied afresh, so that a deleted one does not linger.
$(BUILDDIR)/python/fastfields/__init__.py: $(MODULES) $(call stamp,modules,$(MODULES))
	@mkdir -p $(@D)
	@find $(@D) -mindepth 1 -maxdepth 1 ! -name $(notdir $(EXTENSION)) -exec rm -rf {} +
	$(call say,COPY,$(@D)) cp --parents $(MODULES) $(BUILDDIR)

# The module must not bind to another CUDA runtime in the process, such as PyTorch's. The emulator's
# stays visible, since the tests' stand-ins for CuPy and PyTorch call it.
bind_locally := -Xlinker $(if $(filter host,$(CUDA)),-Bsymbolic,--exclude-libs=ALL)

$(EXTENSION): $(wildcard python/binding/*.[ch]) $(STATIC_LIB) \
		$(call stamp,binding,$(CC) $(FF_CPPFLAGS) $(FF_CFLAGS) $(FF_LDFLAGS) $(FF_LDLIBS) $(PYTHON))
	@mkdir -p $(@D)
	$(call say,LD) $(CC) $(FF_CPPFLAGS) $(PYTHON_CPPFLAGS) $(FF_CFLAGS) -fPIC -fvisibility=hidden -shared \
		$(FF_LDFLAGS) -o $@ $(filter %.c,$^) $(bind_locally) $(STATIC_LIB) $(FF_LDLIBS)

# $(call need,what,Debian packages,flags) builds an empty program with the flags, or names the packages.
need = echo 'int main(void) { return 0; }' | \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -x c - $3 -o $(GENERATED)/probe || \
	{ echo "fastfields needs $1. On Debian or Ubuntu: apt install $2" >&2; status=1; };

.PHONY: python python-needs
python: $(PACKAGE)

python-needs:
	@status=0; $(call need,a C compiler,gcc libc6-dev) exit $$status
	@status=0; \
	$(call need,OpenMP,$(if $(is_clang),libomp-dev,gcc libgomp1),-include omp.h -fopenmp) \
	$(call need,DLPack's header,libdlpack-dev,-include dlpack/dlpack.h) \
	$(if $(FFTW_LDLIBS),$(call need,FFTW (or FASTFIELDS_MAKE_ARGS=FFTW=0),libfftw3-dev,-include fftw3.h $(FFTW_LDLIBS))) \
	$(call need,Python's headers,python3-dev,-include Python.h $(PYTHON_CPPFLAGS)) \
	exit $$status

ifneq ($(filter python,$(MAKECMDGOALS)),)
$(LIB_OBJECTS): | python-needs
endif
