#pragma once
#include "history/scraped_job.h"
#include "top/board.h"

// `top` from a server that scrapes the agents. The window has at least four scrapes, and for a job
// that has ended it lies just before the end.
namespace strata {

struct ScrapedWatch {
  Prometheus server;
  ScrapedJob job;
  Board::Options board;
  bool is_whole = true;  // If not, some of the job's nodes were left out on purpose.
};

Result<Report> watch_scraped_once(const ScrapedWatch& watch, const Catalog& catalog);

// Fills the terminal until the user quits or the job ends. Gives the last state.
Result<Report> watch_scraped_live(const ScrapedWatch& given, const Catalog& catalog, bool color);

}  // namespace strata
