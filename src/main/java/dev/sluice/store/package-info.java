/** What the embedded engine keeps in RocksDB: tables of rows, and each row's layout. */
@NullMarked
package dev.sluice.store;

import org.jspecify.annotations.NullMarked;
