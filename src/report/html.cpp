#include "report/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/number.h"
#include "base/text.h"
#include "report/diagrams.h"
#include "report/fabric_tree.h"
#include "report/heat_map.h"
#include "report/markup.h"
#include "report/own_output.h"
#include "report/plot_svg.h"
#include "report/time_chart.h"
#include "report/wording.h"

namespace strata {
namespace {

constexpr std::size_t kMostItems = 200;

// Our own prose, in which `backticks` mark commands.
std::string prose(std::string_view text) {
  std::string html;
  bool code = false;
  for (const std::string_view part : split(text, '`')) {
    html += code ? "<code>" + escape_markup(part) + "</code>" : escape_markup(part);
    code = !code;
  }
  return html;
}

template <typename Item, typename Render>
std::string each(const std::vector<Item>& items, Render render) {
  std::string html;
  for (const Item& item : std::span(items).first(std::min(items.size(), kMostItems)))
    html += render(item);
  return html;
}

std::string left_out(std::size_t count) {
  return count <= kMostItems
             ? ""
             : fmt::format(R"(<p class="quiet">And {} more, which --json lists.</p>)",
                           count - kMostItems);
}

std::string section(std::string_view id, std::string_view title, const std::string& body) {
  return body.empty() ? ""
                      : fmt::format("<section class=\"{}\"><h2>{}</h2>\n{}</section>\n", id,
                                    escape_markup(title), body);
}

std::string header(const Report& report) {
  const std::string_view verdict = name_of(report.verdict);
  std::string html =
      fmt::format(R"(<header><p class="quiet">strata {}</p><h1>)", escape_markup(report.command));
  if (report.judges) html += fmt::format(R"(<span class="verdict {0}">{0}</span> )", verdict);
  html += escape_markup(report.headline) + "</h1>\n";
  if (!report.paragraphs.empty()) {
    html += "<dl>" +
            each(report.paragraphs,
                 [](const Paragraph& one) {
                   return fmt::format("<dt>{}</dt><dd>{}</dd>\n", escape_markup(one.label),
                                      prose(one.text));
                 }) +
            "</dl>";
  }
  return html + "</header>\n";
}

std::string finding(const Finding& one, const Report& report) {
  std::string html = fmt::format(
      R"(<article class="finding {}"><p class="kind"><b>{} in layer {}</b> <code>{}</code></p>)",
      name_of(one.severity), heading_of(one, report), one.layer(), escape_markup(one.rule));
  if (one.summary != report.headline) html += "<h3>" + escape_markup(one.summary) + "</h3>";
  html += "<dl><dt>Action</dt><dd>" + prose(one.action);
  if (!one.evidence.empty()) html += "</dd><dt>Evidence</dt><dd>";
  html += each(one.evidence, [](const Citation& citation) {
    return fmt::format(R"(<div class="place">{}</div><pre>{}</pre>)",
                       escape_markup(place_of(citation)), escape_markup(citation.text));
  });
  if (!one.effects.empty()) {
    html += "</dd><dt>Effects</dt><dd><ul>" +
            each(one.effects,
                 [](const Finding& effect) {
                   return fmt::format(R"(<li>{} <code class="quiet">{}</code></li>)",
                                      escape_markup(effect.summary), escape_markup(effect.rule));
                 }) +
            "</ul>" + left_out(one.effects.size());
  }
  return html + "</dd></dl></article>\n";
}

// Time runs down the page, and each layer has a lane.
std::string timeline(const Report& report) {
  if (report.timeline.empty()) return "";
  std::string html = "<table><thead><tr><th>Time</th>";
  for (const std::string_view layer : kLayers)
    html += fmt::format(R"(<th class="lane"><span>{}</span></th>)", layer);
  html += "<th>What happened</th></tr></thead><tbody>\n";
  Timestamp previous;
  for (const TimelineEntry& entry : report.timeline) {
    const double gap = entry.timed ? seconds_between(previous, entry.time).value_or(0) : 0;
    if (entry.timed) previous = entry.time;
    html += fmt::format(R"(<tr class="{}"><td class="time{}">{}<div class="place">{}</div></td>)",
                        entry.is_cause ? "cause" : "", entry.timed ? "" : " quiet",
                        escape_markup(time_of(entry)), gap >= 1 ? "+" + format_duration(gap) : "");
    for (const std::string_view layer : kLayers) {
      html += R"(<td class="lane">)";
      if (layer == entry.layer)
        html += fmt::format(R"(<span class="dot {}" role="img" aria-label="{}"></span>)",
                            name_of(entry.severity), layer);
      html += "</td>";
    }
    html += fmt::format(R"(<td>{}{}<div class="place">{}</div></td></tr>)",
                        entry.is_cause ? "<b>Cause:</b> " : "", escape_markup(entry.what),
                        escape_markup(place_of(entry.where)));
    html += '\n';
  }
  return html + "</tbody></table>";
}

std::string table(const Table& one) {
  if (one.rows.empty()) return "";
  const auto cells = [](std::string_view tag, const std::vector<std::string>& row) {
    return "<tr>" +
           each(row,
                [&](const std::string& cell) {
                  return fmt::format("<{0}>{1}</{0}>", tag, escape_markup(cell));
                }) +
           "</tr>\n";
  };
  return section(
      "table", one.title,
      fmt::format(
          R"(<div class="wide{}"><table><thead>{}</thead><tbody>{}</tbody></table></div>{})",
          one.is_drawing ? " drawing" : "", cells("th", one.columns),
          each(one.rows, [&](const auto& row) { return cells("td", row); }),
          left_out(one.rows.size())));
}

std::string skipped(const Report& report) {
  if (report.skipped.empty()) return "";
  return "<ul>" +
         each(report.skipped,
              [](const Skipped& one) {
                return fmt::format("<li><b>{}</b>: {}</li>\n", escape_markup(one.what),
                                   escape_markup(one.why));
              }) +
         "</ul>" + left_out(report.skipped.size());
}

// Text in the page is escaped, and this is its only script.
constexpr std::string_view kRefresh = R"(<script>
async function refresh() {
  const notice = document.getElementById("offline");
  try {
    const reply = await fetch(location.origin + location.pathname + location.search,
                              {signal: AbortSignal.timeout(20000)});
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.querySelector("main");
    notice.hidden = fresh !== null;
    if (fresh && getSelection().isCollapsed) document.querySelector("main").replaceWith(fresh);
  } catch {
    notice.hidden = false;
  }
}
(function wait() {
  setTimeout(async () => { if (!document.hidden) await refresh(); wait(); },
             document.getElementById("offline").dataset.seconds * 1000);
})();
</script>)";

// Up to the end of the header.
std::string page_start(const Report& report, std::string_view more_policy) {
  return fmt::format(
      R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">{}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{}">
<title>strata {}: {}</title>
<style>{}</style></head><body><main>
{})",
      kPageMark, more_policy, escape_markup(report.command),
      escape_markup(clip(report.headline, 100)), style_sheet(), header(report));
}

std::string plots(const Report& report) {
  if (report.plots.empty()) return "";
  return section("plots", "Plots", "<div>" + each(report.plots, plot_element) + "</div>");
}

}  // namespace

std::string render_html(const Report& report) {
  std::string html = page_start(report, "");
  html += section("layers", "Layers", grid_as_html(report.grid));
  if (report.fabric) html += section("switches", "The tree", fabric_tree_as_html(*report.fabric));
  html += each(report.findings, [&](const Finding& one) { return finding(one, report); }) +
          left_out(report.findings.size());
  for (const Bars& bars : report.bars) html += section("bars", bars.title, bars_as_html(bars));
  html += section("signals", "Signals over time", time_chart_as_html(report.over_time));
  html += section("timeline", "Timeline", timeline(report)) + plots(report);
  for (const HeatMap& map : report.heat_maps)
    html += section("heat-map", map.title, heat_map_as_html(map));
  html += each(report.tables, [](const Table& one) { return table(for_reading(one)); });
  if (report.fabric) html += section("leaves", "Each leaf", fabric_leaves_as_html(*report.fabric));
  for (const Branch& tree : report.trees) html += section("tree", tree.label, tree_as_html(tree));
  for (const Paragraph& one : report.listings) {
    const auto line = [](std::string_view text) { return escape_markup(text) + "\n"; };
    html += section("listing", one.label, "<pre>" + each(split(one.text, '\n'), line) + "</pre>");
  }
  const std::string pages = each(report.pages, [](const Paragraph& one) {
    return fmt::format(R"(<p><a href="./{}">{}</a></p>)", escape_markup(one.text),
                       escape_markup(one.label));
  });
  html += section("pages", "In detail", pages) + section("skipped", "Not seen", skipped(report));
  return html + "</main></body></html>\n";
}

std::string render_live_html(const Report& report, const std::vector<PageLink>& links,
                             int seconds) {
  std::string html =
      page_start(report, "; script-src 'unsafe-inline'; connect-src 'self'") + "<nav>";
  html += each(links, [](const PageLink& link) {
    return fmt::format(R"(<a href="{}"{}>{}</a>)", escape_markup(link.target),
                       link.is_current ? R"( aria-current="true")" : "", escape_markup(link.label));
  });
  html += "</nav>\n";
  for (const Table& one : report.tables)
    html += table(one) + (&one == &report.tables[std::min<std::size_t>(report.tables.size(), 2) - 1]
                              ? plots(report)
                              : "");
  return fmt::format(
      R"({}{}</main><p id="offline" role="alert" data-seconds="{}" hidden>The agent does not answer. These figures are old.</p>{}</body></html>
)",
      html, section("skipped", "Not seen", skipped(report)), seconds, kRefresh);
}

}  // namespace strata
