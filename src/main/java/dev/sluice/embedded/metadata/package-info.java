/** What the embedded engine keeps in RocksDB: tables of rows, and each row's layout. */
@NullMarked
package dev.sluice.embedded.metadata;

import org.jspecify.annotations.NullMarked;
