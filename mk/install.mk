# `make install`, `make uninstall` and `make dist`.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

PUBLIC_HEADERS := $(patsubst include/%,%,$(wildcard include/fastfields/*.h include/fastfields/*/*.h))
SHARED_FILE := libfastfields.so.$(VERSION)
bin_path = "$(DESTDIR)$(BINDIR)/$1"
lib_path = "$(DESTDIR)$(LIBDIR)/$1"
include_path = "$(DESTDIR)$(INCLUDEDIR)/$1"

pkg_config_lines = 'prefix=$(PREFIX)' \
	'libdir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))' \
	'includedir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(INCLUDEDIR))' \
	'' \
	'Name: fastfields' \
	'Description: B-spline kernels for dense image fields' \
	'Version: $(VERSION)' \
	'Cflags: -I"$${includedir}"' \
	'Libs: -L"$${libdir}" -lfastfields' \
	'Libs.private: $(strip $(FF_LDLIBS))'

.PHONY: install uninstall dist
install: all
	for h in $(PUBLIC_HEADERS); do install -D -m 644 include/$$h $(call include_path,$$h) || exit; done
	install -D -m 755 $(COMMAND) $(call bin_path,fastfields)
	install -D -m 644 $(STATIC_LIB) $(call lib_path,libfastfields.a)
	install -D -m 755 $(SHARED_LIB) $(call lib_path,$(SHARED_FILE))
	ln -sf $(SHARED_FILE) $(call lib_path,$(SONAME))
	ln -sf $(SONAME) $(call lib_path,libfastfields.so)
	@printf '%s\n' $(pkg_config_lines) | \
		install -v -D -m 644 /dev/stdin $(call lib_path,pkgconfig/fastfields.pc)

uninstall:
	rm -f $(call bin_path,fastfields) $(foreach file,libfastfields.a libfastfields.so $(SONAME) \
		$(SHARED_FILE) pkgconfig/fastfields.pc,$(call lib_path,$(file)))
	rm -rf $(call include_path,fastfields)

# The tracked files of a git checkout, or else all files but what builds leave behind.
DIST_NAME := fastfields-$(VERSION)
list_sources = $(if $(wildcard .git),git ls-files -z,find . \( -path ./build -o -samefile $(BUILDDIR) \
	-o -name __pycache__ -o -name '.*_cache' \) -prune -o -type f -printf '%P\0')

dist:
	$(list_sources) >$(BUILDDIR)/dist-files
	LC_ALL=C sort -z $(BUILDDIR)/dist-files | tar --null --files-from - --owner 0 --group 0 \
		--transform 's,^,$(DIST_NAME)/,S' -czf $(BUILDDIR)/$(DIST_NAME).tar.gz
