# The Python package, assembled under $(BUILDDIR)/python with the library linked in.

PYTHON ?= python3
PYTHON_CPPFLAGS = -isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
EXTENSION := $(BUILDDIR)/python/fastfields/_core.abi3.so
PACKAGE := $(EXTENSION) $(addprefix $(BUILDDIR)/,$(wildcard python/fastfields/*.py*))

$(BUILDDIR)/python/fastfields/%: python/fastfields/%
	@mkdir -p $(@D)
	cp $< $@

$(EXTENSION): python/_core.c $(STATIC_LIB) \
		$(call stamp,binding,$(CC) $(FF_CPPFLAGS) $(FF_CFLAGS) $(FF_LDFLAGS) $(FF_LDLIBS) $(PYTHON))
	@mkdir -p $(@D)
	$(CC) $(FF_CPPFLAGS) $(PYTHON_CPPFLAGS) $(FF_CFLAGS) -fPIC -shared $(FF_LDFLAGS) -o $@ $< \
		-Wl,--exclude-libs,ALL $(STATIC_LIB) $(FF_LDLIBS)

.PHONY: python
python: $(PACKAGE)
