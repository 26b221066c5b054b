/* page.css and page.js, which the build turns into strings: see site_scons/pmtap_assets.py. */
#ifndef PMTAP_HTML_ASSETS_H
#define PMTAP_HTML_ASSETS_H

extern const char page_css[], page_js[];

/* In base 64, for the policy that lets no other script run. */
extern const char page_js_sha256[];

#endif
