#include "sizing/cost_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace strata {
namespace {

using Price = PriceList::Price;

std::string amount(double value) {
  if (std::isinf(value)) return "never";
  std::string digits = value < 100 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
  for (std::size_t end = digits.size(); value >= 100 && end > 3; end -= 3)
    digits.insert(end - 3, ",");
  return digits;
}

std::string cell(const Price& price) {
  if (!price) return "unknown";
  const std::string low = amount(price->low);
  return low == amount(price->high) ? low : fmt::format("{} to {}", low, amount(price->high));
}

Value value_of(const Price& price) {
  if (!price) return {};
  return Value::Object{{"low", std::round(price->low * 1e4) / 1e4},
                       {"high", std::round(price->high * 1e4) / 1e4}};
}

Plot plot_of(const Fitting& fitting, const CardCost& cost, const PriceList& prices) {
  Plot plot{.title = fmt::format("Spent on {}, in thousands of {}",
                                 name_of(fitting.pool.card, fitting.split.gpus()), prices.currency),
            .x_label = "Month",
            .has_yardsticks = true};
  const auto add = [&](std::string label, const Price& first, const Price& month) {
    if (!first || !month) return;
    Plot::Line& line = plot.lines.emplace_back(Plot::Line{std::move(label)});
    const double step = std::ceil(prices.lifetime_months / 60);
    for (int i = 0; i * step <= prices.lifetime_months; ++i)
      line.points.push_back(
          {i * step, (first->low + first->high + (i * step * (month->low + month->high))) / 2e3});
  };
  add("Owning, at the middle price", cost.purchase, cost.running_month);
  add("Renting", PriceRange(), cost.rental_month);
  add("A managed server", PriceRange(), cost.managed_month);
  return plot;
}

std::string basis_of(const PriceList& prices) {
  std::string text = fmt::format(
      "{}, of {}. Owning is {} over {} months, {}, day and night at the cards' limit and {} a kWh.",
      prices.currency, prices.date.empty() ? "no stated date" : prices.date,
      prices.server ? "the cards and their server" : "the cards alone, without their server,",
      prices.lifetime_months, prices.hosting_month ? "hosting, and power" : "and their power",
      cell(prices.kwh));
  if (prices.managed_month)
    text += fmt::format(" A managed server is from {} a month, whatever cards it has.",
                        cell(prices.managed_month));
  if (prices.pool_entry)
    text += fmt::format(
        " The smallest share in someone else's GPU pool costs {}, and gives you no hardware.",
        cell(prices.pool_entry));
  return text;
}

}  // namespace

Value to_value(const CardCost& cost) {
  return Value::Object{{"power_watts", cost.watts},
                       {"purchase", value_of(cost.purchase)},
                       {"running_per_month", value_of(cost.running_month)},
                       {"owning_per_month", value_of(cost.owning_month)},
                       {"rental_per_month", value_of(cost.rental_month)},
                       {"managed_per_month", value_of(cost.managed_month)},
                       {"break_even_month_rental", value_of(cost.even_with_rental)},
                       {"break_even_month_managed", value_of(cost.even_with_managed)}};
}

Value to_value(const PriceList& prices) {
  return Value::Object{{"currency", prices.currency},
                       {"date", Value::or_null(prices.date)},
                       {"kwh", value_of(prices.kwh)},
                       {"lifetime_months", prices.lifetime_months},
                       {"pool_entry", value_of(prices.pool_entry)}};
}

void describe_costs(const std::vector<Fitting>& fittings, const PriceList& prices, Report& report) {
  Table monthly{"Cost in " + prices.currency,
                {"Cards", "kW", "Purchase", "Own, a month", "Rent, a month", "Managed, a month"}};
  Table even{"The month in which owning breaks even",
             {"Cards", "With renting", "With a managed server"}};
  std::vector<std::string> unpriced;
  bool has_rental = false;
  for (const Fitting& fitting : fittings) {
    if (fitting.fits != true) continue;
    const std::string cards = name_of(fitting.pool.card, fitting.split.gpus());
    const CardCost cost = cost_of(fitting.pool.card, fitting.split.gpus(), prices);
    has_rental = has_rental || cost.rental_month;
    if (!cost.purchase) unpriced.push_back(fitting.pool.card.name);
    if (!cost.purchase && !cost.rental_month && fittings.size() > 4) continue;
    monthly.rows.push_back({cards, cost.watts ? amount(*cost.watts / 1000) : "unknown",
                            cell(cost.purchase), cell(cost.owning_month), cell(cost.rental_month),
                            cell(cost.managed_month)});
    if (!cost.even_with_rental && !cost.even_with_managed) continue;
    even.rows.push_back({cards, cell(cost.even_with_rental), cell(cost.even_with_managed)});
    if (report.plots.empty()) report.plots.push_back(plot_of(fitting, cost, prices));
  }
  if (!unpriced.empty())
    report.skipped.push_back(
        {"the price of " + join(unpriced, ", "), "give --purchase-price or --prices"});
  if (monthly.rows.empty()) return;
  if (!has_rental)
    report.skipped.push_back(
        {"the cost of renting", "give --rental-price, of a bare-metal GPU for an hour"});
  report.paragraphs.push_back({"Prices", basis_of(prices)});
  report.tables.push_back(std::move(monthly));
  if (!even.rows.empty()) report.tables.push_back(std::move(even));
}

}  // namespace strata
