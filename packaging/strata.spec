# scripts/package fills the build root, and defines the macros that start with strata_.
%global _binary_payload w6.gzdio
%global _build_id_links none
%global _buildhost localhost
%global use_source_date_epoch_as_buildtime 1

Name: strata
Version: %{strata_version}
Release: 1
Summary: %{strata_summary}
License: Apache-2.0
# Not a package's name, which differs between distributions.
AutoReqProv: no
Requires: libc.so.6(GLIBC_2.28)(64bit)

%description
%{strata_description}

%files
%defattr(-,root,root,-)
/usr/bin/strata
/usr/lib/systemd/system/strata-*.service
/usr/share/bash-completion/completions/strata
/usr/share/fish/vendor_completions.d/strata.fish
/usr/share/zsh/site-functions/_strata
%doc /usr/share/man/man1/strata*.1.gz
%dir /usr/share/doc/strata
%doc /usr/share/doc/strata/README.md
%doc /usr/share/doc/strata/CONTRIBUTING.md
%doc /usr/share/doc/strata/data
%doc /usr/share/doc/strata/docs
%doc /usr/share/doc/strata/examples
/usr/share/doc/strata/integrations
%license /usr/share/doc/strata/LICENSE
%license /usr/share/doc/strata/third-party
