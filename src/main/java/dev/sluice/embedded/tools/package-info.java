/**
 * Work on a whole data directory. {@link dev.sluice.embedded.tools.BackupWriter} copies a running
 * one. {@link dev.sluice.embedded.tools.DirectoryVerifier}, {@link
 * dev.sluice.embedded.tools.DirectoryRepair} and {@link
 * dev.sluice.embedded.tools.OfflineDataDirectory} serve the verify, repair and migrate commands,
 * which need a stopped one.
 */
@NullMarked
package dev.sluice.embedded.tools;

import org.jspecify.annotations.NullMarked;
